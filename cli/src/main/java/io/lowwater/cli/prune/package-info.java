/**
 * {@code prune}: moves the horizons, and has each feature delete what lies behind them.
 */
package io.lowwater.cli.prune;
