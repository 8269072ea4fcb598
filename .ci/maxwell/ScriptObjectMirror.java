package jdk.nashorn.api.scripting;

/** Maxwell refers to this class, which left Java in version 15. It uses it only for JavaScript filters. */
public class ScriptObjectMirror {}
