/**
 * {@code send}, and the reading of users' files for it, {@code run} and {@code trace}. Start at {@link
 * io.lowwater.cli.input.InputFile}, which finds out a file's form and turns each row into the message that the jobs read.
 */
package io.lowwater.cli.input;
