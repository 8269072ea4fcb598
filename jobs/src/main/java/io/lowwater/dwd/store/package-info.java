/**
 * The one way in which rows get into a stream's table. {@link io.lowwater.dwd.store.RowWriter} takes rows out and puts them back, and
 * {@code ChangeRules} decides what a change does to them. docs/guarantees.md gives the rules.
 */
@NullMarked
package io.lowwater.dwd.store;

import org.jspecify.annotations.NullMarked;
