/** Turns the messages of a source topic into {@link io.lowwater.dwd.decode.Change changes}, whatever their format. Nothing here looks at a stored row. */
@NullMarked
package io.lowwater.dwd.decode;

import org.jspecify.annotations.NullMarked;
