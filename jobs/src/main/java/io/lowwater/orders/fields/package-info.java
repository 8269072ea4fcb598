/** What becomes of a record's fields beside its ids and its time: which are left out, which get typed columns, and how the others are stored. */
@NullMarked
package io.lowwater.orders.fields;

import org.jspecify.annotations.NullMarked;
