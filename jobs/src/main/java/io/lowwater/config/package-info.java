/**
 * The settings, parsed and checked once. {@link io.lowwater.config.Settings} holds them all, and each key is declared, with
 * its default and its line in the manual, in the record that holds its value.
 */
package io.lowwater.config;
