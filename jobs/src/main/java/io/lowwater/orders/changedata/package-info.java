/** Change data: keeps the source database's rows by their primary keys, and turns each change into the records that the joins take.
 * docs/guarantees.md gives the rules. */
@NullMarked
package io.lowwater.orders.changedata;

import org.jspecify.annotations.NullMarked;
