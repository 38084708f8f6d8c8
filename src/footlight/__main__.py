from footlight.cli import main

main()
