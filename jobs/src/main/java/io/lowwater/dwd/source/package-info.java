/** Reads a source database: its catalog, and its rows as their connector would send them. Start at {@link io.lowwater.dwd.source.SourceDatabase}. */
@NullMarked
package io.lowwater.dwd.source;

import org.jspecify.annotations.NullMarked;
