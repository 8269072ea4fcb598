/**
 * {@code run}: sends files through a throw-away local stack, and prints the result.
 */
package io.lowwater.cli.run;
