/**
 * {@code show}: draws one sensor's latest windows.
 */
package io.lowwater.cli.show;
