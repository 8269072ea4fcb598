/** Finds what would keep the jobs from starting, for {@code check}, {@code init} and {@code deploy/jobs upgrade}. */
package io.lowwater.cli.check;
