/**
 * {@code demo}: shows on a throw-away local stack how late records correct stored rows.
 */
package io.lowwater.cli.demo;
