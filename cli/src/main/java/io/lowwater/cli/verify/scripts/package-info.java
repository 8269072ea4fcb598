/** The SQL scripts that compute the batch answer and compare it with the stored rows. */
package io.lowwater.cli.verify.scripts;
