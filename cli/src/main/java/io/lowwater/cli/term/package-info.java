/**
 * Output for a terminal: tables, charts, progress, and users' text made safe to print.
 */
package io.lowwater.cli.term;
