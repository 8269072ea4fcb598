/**
 * {@code verify}: reads the topics again into temporary tables, computes the batch answer there in SQL, and compares or
 * repairs the stored rows. Start at {@link io.lowwater.cli.verify.Verification}.
 */
package io.lowwater.cli.verify;
