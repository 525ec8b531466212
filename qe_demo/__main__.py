from qe_demo.cli import main

main()
