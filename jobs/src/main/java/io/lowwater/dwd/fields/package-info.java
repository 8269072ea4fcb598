/** What becomes of a single field: whether it is stored at all, how it is read into a typed cell, and how the others are kept as JSON. */
@NullMarked
package io.lowwater.dwd.fields;

import org.jspecify.annotations.NullMarked;
