/**
 * {@code init} and {@code check}: creates the topics and the schema, and finds what would keep the jobs from starting.
 */
package io.lowwater.cli.setup;
