# Prints a kernel with $1 parameters, which prints the last.
echo "tt.func public @k($(seq -s , -f '%%n%g: i32' "$1")) {"
echo "  tt.print \" \" {hex = false, isSigned = array<i32: 1>} : %n$1 : i32"
echo "  tt.return }"
