// The parts of libstdc++ that stand on the libc's locales, wide characters and files.

#include <ext/stdio_filebuf.h>

#include <complex>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

namespace fs = std::filesystem;

namespace {

void use_streams() {
  std::cout << std::setw(8) << 42 << ' ' << std::fixed << 2.5 << ' ' << std::hex << 255 << std::dec
            << ' ' << std::boolalpha << true << ' ' << 1.5L << std::endl;
  std::istringstream input("17 2.5e3 word");
  int number = 0;
  double real = 0;
  std::string word;
  input >> number >> real >> word;
  std::cerr << number << ' ' << real << ' ' << word << ' ' << input.eof() << '\n';
  std::ofstream("file") << "first\nsecond\n";
  std::ifstream file("file");
  file.seekg(6);
  std::cout << file.rdbuf();
  __gnu_cxx::stdio_filebuf<char> buffer(stdout, std::ios::out);
  std::ostream(&buffer) << "through a FILE" << std::endl;
}

void use_locale(const char* name) {
  const std::locale locale(name);
  std::tm fields = {};
  std::istringstream("1999-03-04") >> std::get_time(&fields, "%Y-%m-%d");
  std::wostringstream wide;
  wide.imbue(locale);
  wide << 1234567 << L' ' << 2.5 << L' ' << std::put_time(&fields, L"%B %x") << L' '
       << std::put_money(123.0L) << std::toupper(L'é', locale) << std::isalpha(L'é', locale);
  std::wofstream file;
  file.imbue(locale);
  file.open("wide");
  file << wide.str() << std::flush;
  std::cout << locale.name() << ' ' << file.good() << ' ' << wide.str().size() << ' '
            << std::toupper('a', locale) << std::isspace('\t', locale)
            << locale(std::string("a"), std::string("B")) << ' ';
  std::string line;
  std::getline(std::ifstream("wide"), line);
  std::cout << line << ' ' << std::stod(std::to_wstring(0.25)) << '\n';
}

void use_files() {
  fs::create_directories("a/b");
  fs::copy_file("file", "a/b/copy");
  fs::create_symlink("b/copy", "a/link");
  int entries = 0;
  for (const auto& entry : fs::recursive_directory_iterator("a")) entries += entry.exists();
  std::cout << entries << ' ' << fs::file_size("a/link") << ' ' << fs::relative("a/link") << ' '
            << (fs::space(".").capacity > 0) << ' ' << fs::path(u8"é").string() << ' '
            << fs::remove_all("a") << '\n';
  try {
    fs::rename("none", "other");
  } catch (const fs::filesystem_error& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main() try {
  use_streams();
  use_locale("C");
  use_locale("C.UTF-8");
  use_files();
  std::cout << std::sqrt(std::complex(-4.0, 0.0)) << std::abs(std::complex(3.0F, 4.0F)) << '\n';
  std::random_device device;
  std::cout << (std::set{device(), device(), device()}.size() > 1) << ' '
            << (std::thread::hardware_concurrency() > 0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
