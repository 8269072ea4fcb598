/**
 * The windows in PostgreSQL. {@code WindowStore} writes them for the sensors job, {@code LateReadingStore} for the reconciler, and
 * {@code WindowTables} for the commands, all through {@code WindowRows}. After a repeat or a withdrawal, {@code Recount} makes a window
 * from what the package {@code kept} stores.
 */
package io.lowwater.sensors.store;
