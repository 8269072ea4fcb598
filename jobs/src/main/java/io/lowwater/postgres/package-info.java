/**
 * Connections, statements and {@code COPY}, and the tables that belong to no feature: the pipeline's catalog and the dead
 * letters. Each feature keeps the SQL of its own tables.
 */
package io.lowwater.postgres;
