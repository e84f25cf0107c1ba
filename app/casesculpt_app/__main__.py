from casesculpt_app.cli import main

main()
