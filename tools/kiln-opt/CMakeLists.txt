add_kiln_tool(kiln-opt kiln-opt.cpp LINK KilnCompiler MLIROptLib)
