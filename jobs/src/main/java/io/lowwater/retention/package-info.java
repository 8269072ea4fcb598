/** Removes old results: for {@code prune}, and in the reconciler for the {@code retention} settings. */
@NullMarked
package io.lowwater.retention;

import org.jspecify.annotations.NullMarked;
