//go:build unix && go1.27

package main

const rawBytesSetting = ""
