/** Dimensions: the current rows of a keyed topic or of a source table, which the wide views look up when they are read. */
@NullMarked
package io.lowwater.orders.dimensions;

import org.jspecify.annotations.NullMarked;
