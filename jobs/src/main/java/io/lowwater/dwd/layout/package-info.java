/** The record of the streams and joins that the orders job runs with, and of how far a change of them has been filled in from the stored rows. */
@NullMarked
package io.lowwater.dwd.layout;

import org.jspecify.annotations.NullMarked;
