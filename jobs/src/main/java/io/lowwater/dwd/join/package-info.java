/**
 * Makes the DWD topics from rows that are stored already.
 *
 * <ul>
 *   <li>{@code JoinOperator} runs an {@link io.lowwater.dwd.join.IntervalJoin}, which pairs from memory the new rows that are on time, and the updates of rows that it holds.
 *   <li>For anything else, {@link io.lowwater.dwd.join.JoinWriter} <i>settles</i> the join key: it reads the key's rows from PostgreSQL,
 *       and publishes those that may have changed.
 * </ul>
 */
@NullMarked
package io.lowwater.dwd.join;

import org.jspecify.annotations.NullMarked;
