/**
 * {@code verify --source}: copies the source database's rows into a temporary table beside the results, joins them there, and
 * compares that with the DWD views. Start at {@link io.lowwater.cli.verify.source.SourceCheck}.
 */
@NullMarked
package io.lowwater.cli.verify.source;

import org.jspecify.annotations.NullMarked;
