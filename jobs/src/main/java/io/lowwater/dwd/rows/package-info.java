/** A stream's row: how it is read from the fields of a record, and the table that holds it. {@link io.lowwater.dwd.rows.Row} is the place to start. */
@NullMarked
package io.lowwater.dwd.rows;

import org.jspecify.annotations.NullMarked;
