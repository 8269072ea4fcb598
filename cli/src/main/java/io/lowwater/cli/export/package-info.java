/**
 * {@code export}: prints a relation as CSV.
 */
package io.lowwater.cli.export;
