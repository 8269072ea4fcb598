/**
 * Opens what releases up to 0.2.0 stored. They kept the pairs of each join in a table, and a second copy of change data in
 * {@code source_rows}. {@link io.lowwater.dwd.upgrade.Upgrade} moves both into the streams' tables.
 */
@NullMarked
package io.lowwater.dwd.upgrade;

import org.jspecify.annotations.NullMarked;
