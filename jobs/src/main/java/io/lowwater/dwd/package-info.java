/**
 * The DWD layer: the orders job, and its part of the reconciler. Start at {@link io.lowwater.dwd.OrdersJob}. Each package uses only those
 * before it here.
 *
 * <ol>
 *   <li>{@code fields} and {@code rows}: what a stored row is.
 *   <li>{@code decode}: from a Kafka message to changes.
 *   <li>{@code join}: from stored rows to the DWD topics.
 *   <li>{@code layout}: which settings the stored rows follow.
 *   <li>{@code store}: from changes to stored rows.
 *   <li>{@code views}: the tables and views that {@code init} makes.
 *   <li>{@code upgrade}: what earlier releases stored.
 * </ol>
 */
@NullMarked
package io.lowwater.dwd;

import org.jspecify.annotations.NullMarked;
