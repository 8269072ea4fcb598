/**
 * The reconciler's graph. It only wires the late topics to the stores of the two features.
 */
package io.lowwater.reconcile;
