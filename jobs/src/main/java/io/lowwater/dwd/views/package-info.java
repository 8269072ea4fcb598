/** The tables and views that {@code init} makes from the settings of the DWD layer. */
@NullMarked
package io.lowwater.dwd.views;

import org.jspecify.annotations.NullMarked;
