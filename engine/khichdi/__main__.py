from khichdi.cli import main

main()
