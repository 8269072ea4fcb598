/** What the commands say about change data. */
@NullMarked
package io.lowwater.cli.changes;

import org.jspecify.annotations.NullMarked;
