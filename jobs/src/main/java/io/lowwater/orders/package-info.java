/**
 * All that knows what an order is. Start at {@link io.lowwater.orders.OrdersJob}; {@link io.lowwater.orders.Join} describes
 * each join.
 *
 * <ul>
 *   <li>Decoding: {@code OrderDecoder}, with a {@code RowReader} for each stream.
 *   <li>Joining in memory: {@code JoinOperator} runs {@code IntervalJoin}.
 *   <li>Storing: {@code JoinStore} for the job and {@code LateOrderStore} for the reconciler, both through {@code
 *       JoinWriter}. Where memory did not know a whole order, {@code Rejoin} joins it again with the stored rows. {@code
 *       JoinTables} serves the commands.
 * </ul>
 */
package io.lowwater.orders;
