/** {@code lowwater withdraw}: takes readings, or rows of change data, out of the results. */
@NullMarked
package io.lowwater.cli.withdraw;

import org.jspecify.annotations.NullMarked;
