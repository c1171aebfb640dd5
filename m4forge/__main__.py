from m4forge.cli import main

main()
