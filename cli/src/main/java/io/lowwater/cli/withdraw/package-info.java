/** {@code lowwater withdraw}, which takes input out of the results. */
@NullMarked
package io.lowwater.cli.withdraw;

import org.jspecify.annotations.NullMarked;
