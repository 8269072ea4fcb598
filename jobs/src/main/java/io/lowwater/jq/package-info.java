/** Compiles and runs jq programs, within limits that do not depend on the clock or the machine. */
@NullMarked
package io.lowwater.jq;

import org.jspecify.annotations.NullMarked;
