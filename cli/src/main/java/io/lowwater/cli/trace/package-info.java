/**
 * {@code trace}: drives the jobs' own windows and joins one record at a time, and explains each step.
 */
package io.lowwater.cli.trace;
