/**
 * The {@code lowwater} command. {@link io.lowwater.cli.Main} lists the subcommands, and each lives in the package of its
 * feature. {@code support}, {@code term}, {@code kafka} and {@code flink} hold what the features share.
 */
package io.lowwater.cli;
