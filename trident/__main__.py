from trident.cli.main import main

main()
