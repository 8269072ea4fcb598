/** {@code lowwater discover}, which writes Lowwater's settings and Debezium's from a source database's catalog. */
@NullMarked
package io.lowwater.cli.discover;

import org.jspecify.annotations.NullMarked;
