/**
 * What every command needs: its base class, failures as one line, the log file, and the closing of what it has started.
 */
package io.lowwater.cli.support;
