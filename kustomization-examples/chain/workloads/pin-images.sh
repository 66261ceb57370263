#!/bin/sh
# Stands in for any other KRM function.
exec sed s/:latest/:1.4.2/
