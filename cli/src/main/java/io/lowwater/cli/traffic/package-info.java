/**
 * {@code generate}: seeded readings and orders, disordered and partly late.
 */
package io.lowwater.cli.traffic;
