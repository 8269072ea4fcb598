/** The tables and views that {@code init} makes from the settings of the DWD layer, and the record of which of them the jobs fill. */
@NullMarked
package io.lowwater.orders.relations;

import org.jspecify.annotations.NullMarked;
