/**
 * Compares the stored rows with their source database, and mends them. {@link io.lowwater.dwd.audit.SourceComparison} does so once, for
 * {@code verify --source} and for the reconciler's {@link io.lowwater.dwd.audit.Audit}. docs/guarantees.md gives the rules.
 */
@NullMarked
package io.lowwater.dwd.audit;

import org.jspecify.annotations.NullMarked;
