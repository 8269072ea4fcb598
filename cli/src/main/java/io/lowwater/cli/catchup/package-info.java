/**
 * {@code wait}: follows the stored progress until it has reached the ends of the topics.
 */
package io.lowwater.cli.catchup;
